"""What the pages share: a guarded local server, styles, and the shell of self-contained reports."""
