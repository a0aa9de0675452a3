"""The sprite panel and its operators."""
