"""The register of subjects."""
