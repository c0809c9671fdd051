"""Reading English and Chinese. This package knows languages, not domains."""
