"""A pretrained sentence encoder, which places mail by what it means and not by its words."""
