"""What a worker or a reviewer is told. Everything comes from the store and the protected branch."""
