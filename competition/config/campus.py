"""Settings of campus sign-in through OpenID Connect."""
