"""Uses of the library that need only its public names. Run one as `python -m examples.NAME FOLDER`."""
