"""Faster arithmetic for frozen models: 8-bit products, packed weights and compiled loops."""
