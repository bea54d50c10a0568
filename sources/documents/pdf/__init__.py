"""PDF files: their pages through PDFium, and all their other objects through pypdf."""
