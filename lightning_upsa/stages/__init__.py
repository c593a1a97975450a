"""The work behind each verb. A stage fills one part of a run directory."""
