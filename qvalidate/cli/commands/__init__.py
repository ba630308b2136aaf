"""One module for each command, named after it. Its `command` is the click command."""
