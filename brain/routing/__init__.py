"""The night shift: plan the inbox, check the plan, file it, and keep the generated pages current."""
