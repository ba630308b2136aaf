"""Which fault explains a wrong output. docs/diagnosis.md gives the method."""
