"""A recipe's schema, overrides and validation, and the bundled TOML files."""
