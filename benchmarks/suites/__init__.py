"""One module per section of docs/performance.md. Each has TABLES: {name: function(data)}."""
