def show(cents):
    """Amounts are whole cents everywhere, and become text only here."""
    return f"{'-' if cents < 0 else ''}{abs(cents) // 100}.{abs(cents) % 100:02}"
