"""The version of our own scoring code, which a scorer's weights say nothing about."""

# Raise it whenever the same weights would give a clip another score, so that no cached score outlives a mended fault.
VERSION = 1


def versioned(revision: str) -> str:
    return f"{revision}+scoring@{VERSION}"
