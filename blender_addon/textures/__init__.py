"""The texture panel and its operators."""
