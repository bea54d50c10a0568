"""Where a case stands: the Overview and Progress pages."""
