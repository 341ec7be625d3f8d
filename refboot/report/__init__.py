"""Text, HTML, SVG and JSON output. Nothing here computes a statistic."""
