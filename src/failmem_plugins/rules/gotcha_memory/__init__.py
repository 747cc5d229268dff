"""gotcha-memory's folder and profile, which are read where they are and copied to."""
