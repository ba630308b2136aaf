"""The fault catalogue, by the part of a kernel that goes wrong."""
