"""OpenRosa, the protocol of ODK Collect. A terminal's token is part of every address."""
