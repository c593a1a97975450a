"""The pipeline that every task shares: split, propose, constrain, rescore, select, restore."""
