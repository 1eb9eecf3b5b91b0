// Stands in for the user's browser, as `BROWSER`: it visits the address and follows its redirects, like a user who agrees.
await fetch(process.argv[2]);
