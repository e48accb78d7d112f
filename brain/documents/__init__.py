"""Turn PDFs, scans, images, Word files and web pages into source notes with figures."""
