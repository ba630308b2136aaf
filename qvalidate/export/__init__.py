"""Cases as files, for boards that cannot be reached through a pipe."""
