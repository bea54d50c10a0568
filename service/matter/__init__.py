"""A matter over HTTP: the JSON API and the pages."""
