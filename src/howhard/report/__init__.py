"""Run in, one offline HTML file out. Knows no statistics."""
