"""When did somebody move?"""
