"""Whether a task's own tests reach its work: break each new or changed function, and see that one of them notices."""
