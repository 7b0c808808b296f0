"""Speed, memory and quality measurements. See docs/performance.md."""
