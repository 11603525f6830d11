"""The analyst's tools: labels, fitting and evaluation."""
