//! Applies and undoes a finished label plan: the only code that writes to a cluster.
