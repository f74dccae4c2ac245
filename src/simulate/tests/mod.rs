mod capacity;
mod controllers;
mod forecast;
mod planning;
