"""Pretrained models that write whole sentences, on this machine or behind an endpoint."""
