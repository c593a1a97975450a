"""Tables, plots, the HTML report and the W&B dashboard."""
