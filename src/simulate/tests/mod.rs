mod capacity;
mod controllers;
mod forecast;
