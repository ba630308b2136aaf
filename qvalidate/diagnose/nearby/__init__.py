"""Cases near a failing one, which questions and shrinking both try."""
