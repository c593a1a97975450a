"""Where drafts come from: a model on this machine, or an endpoint."""
