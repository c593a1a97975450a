"""What is kept on disk: run directories, corpora, and the tables and documents of users."""
