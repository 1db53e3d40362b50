"""The suppliers of a campaign's labels, and finding and correcting wrong labels."""
