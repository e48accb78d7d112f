"""What PyMuPDF raises on a damaged file."""

from pymupdf.mupdf import FzErrorBase

PDF_ERRORS = (RuntimeError, ValueError, IndexError, FzErrorBase)
