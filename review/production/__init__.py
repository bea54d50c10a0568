"""What leaves a matter: the production, overlays, logs and the methods report."""
