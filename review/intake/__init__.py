"""Mail on its way into a matter."""
