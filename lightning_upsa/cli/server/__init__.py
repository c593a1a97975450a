"""A small JSON API that serves the tasks."""
