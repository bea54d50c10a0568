"""What leaves the matter: volumes, the privilege log and exports."""
