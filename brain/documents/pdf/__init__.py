"""PDFs and scans: pages, OCR, figures and captions."""
