"""The objective that scores a search's candidates: its terms, its guides and the exact guards."""
