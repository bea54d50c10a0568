"""The parsers of Internet mail: MIME, S/MIME and mbox."""
