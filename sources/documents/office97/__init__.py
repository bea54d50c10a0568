"""Word, Excel and PowerPoint files of 1997 to 2003, which most attachments in older mail are."""
