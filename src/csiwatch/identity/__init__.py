"""Who walked: enrolment, encoders, the open-set decision and the site that stores them."""
