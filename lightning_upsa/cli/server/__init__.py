"""The five tasks behind a small JSON API."""
